import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { formatCapabilityComment } from "../../codegen/capability-declarations.js";
import { readApi } from "../../importers/openapi/read-api.js";
import { toModel } from "../../importers/openapi/to-model.js";

const createDocument = (tag, operations) => ({
  openapi: "3.1.0",
  info: { title: "Names", version: "1.0.0" },
  paths: Object.fromEntries(
    Object.entries(operations).map(([path, operationId]) => [path, { get: { tags: [tag], operationId } }]),
  ),
});
const getNames = (tag, ids, previous?) =>
  readApi(
    createDocument(tag, Object.fromEntries(ids.map((id, index) => [`/p${index}`, id]))),
    true,
    previous,
  ).operations.map(({ name }) => name);

test("the names in the guide", () => {
  const rows = [
    ...readFileSync("docs/guides/import.md", "utf8").matchAll(/^\| `(\w+)` \| `([\w.]+)` \| `(\w+\.\w+)` \|$/gm),
  ];
  expect(rows).toHaveLength(7);
  for (const [, tag, operationId, expected] of rows) {
    const [capability] = toModel(readApi(createDocument(tag, { "/items/": operationId }), false)).groups[0]
      .capabilities;
    expect(capability.id).toBe(expected);
    expect(formatCapabilityComment(capability, true)).toContain(`operationId: \`${operationId}\``);
  }
});

test.each([
  ["Block Storage", ["blockStorage_list", "volumes_get"], ["list", "volumesGet"]],
  ["categories", ["CategoryController_findOne"], ["findOne"]],
  ["addresses", ["Address_GetAll"], ["getAll"]],
  ["user-controller", ["users_me"], ["me"]],
  ["users", ["AppWeb.UserController.index", "v1_users_partial_update"], ["index", "partialUpdate"]],
  ["api keys", ["api_keys_create"], ["create"]],
  ["kubernetes", ["kubernetes_service_list"], ["serviceList"]],
  ["search", ["searchUsers", "searchRepos"], ["users", "repos"]],
  ["pulls", ["pull-request-get", "pull-create", "list"], ["pullRequestGet", "create", "list"]],
  ["uploads", ["uploadFile", "getUpload"], ["uploadFile", "getUpload"]],
  ["users", ["users", "users_2fa", "users_then", "username_get"], ["users", "users2fa", "usersThen", "usernameGet"]],
  ["users", ["users_list", "UserController_list", "users_get"], ["usersList", "userControllerList", "get"]],
  ["users", ["users_list", "list"], ["usersList", "list"]],
])("in the group %s, %j are named %j", (tag, ids, expected) => {
  expect(getNames(tag, ids)).toEqual(expected);
});

test.each([
  ["pets", "get", "/api/v1/pets", undefined, "get"],
  ["pets", "delete", "/pets/{id}/tags", undefined, "deleteByIdTags"],
  ["Delay Profile", "put", "/config/delayprofiles/{id}", undefined, "putById"],
  ["pets", "get", "/owners/{id}/pets", undefined, "getOwnersByIdPets"],
  ["pets", "get", "/petshop", undefined, "getPetshop"],
  ["Book", "post", "/books", "api_books_post", "post"],
  ["Book", "get", "/api/books", "api_books_get_collection", "getCollection"],
  ["Book", "patch", "/books/{id}", "api_books_id_patch", "patchById"],
  ["BookNote", "get", "/shop/book_notes/{id}", "api_shopbook_notes_id_get", "getById"],
  ["Book", "post", "/books/{id}/mark_read", "api_books_idmark_read_post", "postByIdMarkRead"],
  ["Book", "get", "/books", "api_books_newest_get", "newestGet"],
])("in the group %s, %s %s with the id %s is named %s", (tag, method, path, operationId, expected) => {
  const document = { ...createDocument(tag, {}), paths: { [path]: { [method]: { tags: [tag], operationId } } } };
  expect(readApi(document, true).operations[0].name).toBe(expected);
});

test("an operation without an id keeps the name from the previous import", () => {
  const previous = new Map([["pets.getPets", { route: "GET /pets" }]]);
  expect(readApi(createDocument("pets", { "/pets": undefined }), true, previous).operations[0].name).toBe("getPets");
});

test("an operation keeps the name from the previous import", () => {
  const toPrevious = (routes) => new Map(Object.entries(routes).map(([id, route]) => [id, { route }]));
  const ids = ["users_list", "users_get"];
  expect(getNames("users", ids, toPrevious({ "users.usersList": undefined }))).toEqual(["usersList", "get"]);
  const previous = toPrevious({ "users.list": "GET /p0" });
  expect(getNames("users", ["users_list", "UserController_list"], previous)).toEqual(["list", "userControllerList"]);
  const [retained, added] = getNames("users", ["users_list", "list"], previous);
  expect(retained).toBe("list");
  expect(added).toMatch(/^list\d$/);
});
