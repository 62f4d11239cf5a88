import {
  createHandlers,
  ticketsCreateHandler,
  ticketsGetHandler,
  ticketsListHandler,
  ticketsUpdateHandler,
} from "../generated/msw.js";
import type { Ticket } from "../generated/types.js";

const SUBJECTS = ["Cannot sign in", "Invoice is missing", "Export is slow", "Wrong time zone", "Change my plan"];

/** Newest first. The generated mock supplies the properties that are not set here. */
const tickets: Ticket[] = SUBJECTS.map((subject, index) => ({
  ...ticketsGetHandler.mock(),
  ticketId: SUBJECTS.length - index,
  subject,
  status: "open",
}));

export const handlers = [
  ticketsListHandler(({ query }) => {
    const remaining = tickets.filter(({ ticketId }) => ticketId < Number(query.get("cursor") ?? Infinity));
    const items = remaining.slice(0, Number(query.get("limit") ?? 20));
    return { items, next: items.length < remaining.length ? items.at(-1)?.ticketId : undefined };
  }),
  ticketsCreateHandler(async ({ request, mock }) => {
    const ticket: Ticket = { ...mock, ...(await request.json()), ticketId: tickets.length + 1, status: "open" };
    tickets.unshift(ticket);
    return ticket;
  }),
  ticketsUpdateHandler(async ({ request, params }) => {
    const ticket = tickets.find(({ ticketId }) => ticketId === Number(params.ticketId));
    return ticket === undefined ? new Response(null, { status: 404 }) : Object.assign(ticket, await request.json());
  }),
  // Every other operation responds with its mock.
  ...createHandlers(),
];
