"""How sure the figures of a rollout are."""
