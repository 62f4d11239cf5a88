"""The REST transport. It executes the same table as the TypeScript runtime, and sends the same requests."""
