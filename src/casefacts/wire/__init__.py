"""The providers' message formats: reading them, keeping them in a valid order, and editing them without loss."""
