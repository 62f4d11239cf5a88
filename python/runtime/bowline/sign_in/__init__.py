"""OAuth sign-in with DPoP-bound tokens, for machines and for agents that act for a user."""
