import { useInfiniteQuery, useMutation, useQueryClient } from "@tanstack/react-query";
import { ticketsGroupKey, ticketsListInfiniteOptions, ticketsUpdateMutation } from "../generated/queries.js";
import type { Ticket } from "../generated/types.js";
import { connection } from "./connection.js";

export function TicketList() {
  const { data, error, hasNextPage, fetchNextPage, isFetching } = useInfiniteQuery(
    ticketsListInfiniteOptions(connection, { limit: 3 }),
  );
  if (error) return <p role="alert">{error.message}</p>;
  if (data === undefined) return <p>Loading…</p>;
  return (
    <>
      <ul>
        {data.pages.flatMap(({ items }) => items.map((ticket) => <TicketRow key={ticket.ticketId} ticket={ticket} />))}
      </ul>
      {hasNextPage && (
        <button type="button" disabled={isFetching} onClick={() => fetchNextPage()}>
          Load more
        </button>
      )}
    </>
  );
}

function TicketRow({ ticket: { ticketId, subject, customer, status } }: { ticket: Ticket }) {
  const queryClient = useQueryClient();
  const updateTicket = useMutation({
    ...ticketsUpdateMutation(connection),
    onSuccess: () => queryClient.invalidateQueries({ queryKey: ticketsGroupKey }),
  });
  const isOpen = status === "open";
  return (
    <li className={status}>
      <div>
        <strong>{subject}</strong>
        <small>
          #{ticketId}, {customer}
        </small>
        {updateTicket.error && <p role="alert">{updateTicket.error.message}</p>}
      </div>
      <button type="button" onClick={() => updateTicket.mutate({ ticketId, status: isOpen ? "closed" : "open" })}>
        {isOpen ? "Close" : "Reopen"}
      </button>
    </li>
  );
}
