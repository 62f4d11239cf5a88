import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { setupWorker } from "msw/browser";
import { createRoot } from "react-dom/client";
import { handlers } from "./handlers.js";
import { NewTicketForm } from "./new-ticket-form.js";
import { TicketList } from "./ticket-list.js";

await setupWorker(...handlers).start();

// The SDK retries a failed read itself.
const queryClient = new QueryClient({ defaultOptions: { queries: { retry: false } } });

createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={queryClient}>
    <main>
      <h1>Helpdesk</h1>
      <NewTicketForm />
      <TicketList />
    </main>
  </QueryClientProvider>,
);
