import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import * as z from "zod";
import { ticketsCreateMutation, ticketsListQueryKey } from "../generated/queries.js";
import { zTicketsCreateInput } from "../generated/zod.js";
import { connection } from "./connection.js";

export function NewTicketForm() {
  const queryClient = useQueryClient();
  const [errors, setErrors] = useState<{ subject?: string[]; customer?: string[] }>({});
  const createTicket = useMutation({
    ...ticketsCreateMutation(connection),
    onSuccess: () => queryClient.invalidateQueries({ queryKey: ticketsListQueryKey() }),
  });

  function submitForm(form: HTMLFormElement) {
    const { data, error } = zTicketsCreateInput.safeParse(Object.fromEntries(new FormData(form)));
    setErrors(error ? z.flattenError(error).fieldErrors : {});
    if (data) createTicket.mutate(data, { onSuccess: () => form.reset() });
  }

  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        submitForm(event.currentTarget);
      }}
    >
      <Field name="subject" label="Subject" error={errors.subject?.[0]} />
      <Field name="customer" label="Customer's email" error={errors.customer?.[0]} />
      <button type="submit" disabled={createTicket.isPending}>
        Open ticket
      </button>
      {createTicket.error && <p role="alert">{createTicket.error.message}</p>}
    </form>
  );
}

function Field({ name, label, error }: { name: string; label: string; error: string | undefined }) {
  return (
    <div>
      <label>
        {label}
        <input name={name} aria-invalid={error !== undefined} />
      </label>
      {error && <p role="alert">{error}</p>}
    </div>
  );
}
