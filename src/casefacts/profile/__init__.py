"""A case profile: what an application knows about its own tools and ids."""
