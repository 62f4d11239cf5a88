/** One call of a task. */
export interface TaskStep {
  /** What the model searches for. */
  readonly query: string;
  /** The method and path of the operation that does the step. */
  readonly route: string;
  /** The path, query and body parameters, by their names in the document. */
  readonly input: Readonly<Record<string, unknown>>;
  /** The result fields that the request or the next step needs. */
  readonly fields: readonly string[];
}

export interface AgentTask {
  readonly request: string;
  readonly steps: readonly TaskStep[];
}

const REPOSITORY = { owner: "octocat", repo: "Hello-World" };

function defineTask(request: string, ...steps: [string, string, TaskStep["input"], string][]): AgentTask {
  return {
    request,
    steps: steps.map(([query, route, input, fields]) => ({ query, route, input, fields: fields.split(" ") })),
  };
}

/** Model-labelled, and written before any was run. */
export const AGENT_TASKS: Readonly<Record<"github" | "stripe", readonly AgentTask[]>> = {
  github: [
    defineTask("Which issues are open in Hello-World, and who has each?", [
      "list repository issues",
      "GET /repos/{owner}/{repo}/issues",
      { ...REPOSITORY, state: "open" },
      "number title assignee.login",
    ]),
    defineTask("Can pull request 1347 be merged, and how large is it?", [
      "get a pull request",
      "GET /repos/{owner}/{repo}/pulls/{pull_number}",
      { ...REPOSITORY, pull_number: 1347 },
      "mergeable mergeable_state additions deletions changed_files",
    ]),
    defineTask("File a bug about the broken login, and give me its link.", [
      "create an issue",
      "POST /repos/{owner}/{repo}/issues",
      { ...REPOSITORY, title: "Login is broken", labels: ["bug"] },
      "number html_url",
    ]),
    defineTask(
      "Did the latest CI run pass? If not, which job failed?",
      [
        "list workflow runs for a repository",
        "GET /repos/{owner}/{repo}/actions/runs",
        REPOSITORY,
        "workflow_runs.id workflow_runs.name workflow_runs.conclusion workflow_runs.created_at",
      ],
      [
        "list jobs of a workflow run",
        "GET /repos/{owner}/{repo}/actions/runs/{run_id}/jobs",
        { ...REPOSITORY, run_id: 30433642 },
        "jobs.name jobs.conclusion",
      ],
    ),
    defineTask("Summarize the recent commits.", [
      "list commits",
      "GET /repos/{owner}/{repo}/commits",
      REPOSITORY,
      "sha commit.message commit.author.name commit.author.date",
    ]),
    defineTask("What is in the latest release, and where do I download it?", [
      "latest release",
      "GET /repos/{owner}/{repo}/releases/latest",
      REPOSITORY,
      "tag_name body assets.name assets.browser_download_url",
    ]),
    defineTask("Find popular Tetris games written in assembly.", [
      "search repositories",
      "GET /search/repositories",
      { q: "tetris language:assembly", sort: "stars" },
      "items.full_name items.description items.stargazers_count",
    ]),
    defineTask(
      "Find the open pull request from new-topic and merge it.",
      [
        "list pull requests",
        "GET /repos/{owner}/{repo}/pulls",
        { ...REPOSITORY, state: "open" },
        "number title head.ref",
      ],
      [
        "merge a pull request",
        "PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge",
        { ...REPOSITORY, pull_number: 1347 },
        "merged sha",
      ],
    ),
    defineTask(
      "Read the discussion on issue 1347 and reply that it is fixed.",
      [
        "list comments on an issue",
        "GET /repos/{owner}/{repo}/issues/{issue_number}/comments",
        { ...REPOSITORY, issue_number: 1347 },
        "user.login body",
      ],
      [
        "comment on an issue",
        "POST /repos/{owner}/{repo}/issues/{issue_number}/comments",
        { ...REPOSITORY, issue_number: 1347, body: "This is fixed." },
        "html_url",
      ],
    ),
    defineTask("How many stars has Hello-World, and what are its licence and default branch?", [
      "get a repository",
      "GET /repos/{owner}/{repo}",
      REPOSITORY,
      "stargazers_count license.name default_branch",
    ]),
  ],
  stripe: [
    defineTask("What is our balance?", [
      "retrieve account balance",
      "GET /v1/balance",
      {},
      "available.amount available.currency pending.amount pending.currency",
    ]),
    defineTask("Which invoices are unpaid, and when are they due?", [
      "list invoices",
      "GET /v1/invoices",
      { status: "open" },
      "data.id data.customer_email data.amount_due data.currency data.due_date",
    ]),
    defineTask("Add jenny@example.com as a customer.", [
      "create a customer",
      "POST /v1/customers",
      { email: "jenny@example.com", name: "Jenny Rosen" },
      "id",
    ]),
    defineTask(
      "Refund the last charge of customer cus_1.",
      ["list charges", "GET /v1/charges", { customer: "cus_1" }, "data.id data.amount data.created data.refunded"],
      ["create a refund", "POST /v1/refunds", { charge: "ch_1" }, "id status amount"],
    ),
    defineTask("Why did payment pi_1 fail?", [
      "retrieve a payment intent",
      "GET /v1/payment_intents/{intent}",
      { intent: "pi_1" },
      "status last_payment_error.code last_payment_error.message",
    ]),
    defineTask(
      "Cancel the subscription of customer cus_1.",
      ["list subscriptions", "GET /v1/subscriptions", { customer: "cus_1" }, "data.id data.status"],
      [
        "cancel a subscription",
        "DELETE /v1/subscriptions/{subscription_exposed_id}",
        { subscription_exposed_id: "sub_1" },
        "status canceled_at",
      ],
    ),
    defineTask("Which disputes need a response, and by when?", [
      "list disputes",
      "GET /v1/disputes",
      {},
      "data.id data.amount data.reason data.status data.evidence_details.due_by",
    ]),
    defineTask(
      "Sell a T-shirt for 20 euros.",
      ["create a product", "POST /v1/products", { name: "T-shirt" }, "id"],
      ["create a price", "POST /v1/prices", { product: "prod_1", currency: "eur", unit_amount: 2000 }, "id"],
    ),
    defineTask("Give me a checkout link for price_1.", [
      "create a checkout session",
      "POST /v1/checkout/sessions",
      { mode: "payment", success_url: "https://example.com/done", line_items: [{ price: "price_1", quantity: 1 }] },
      "url",
    ]),
    defineTask("When do our next payouts arrive?", [
      "list payouts",
      "GET /v1/payouts",
      { status: "pending" },
      "data.amount data.currency data.arrival_date",
    ]),
  ],
};
