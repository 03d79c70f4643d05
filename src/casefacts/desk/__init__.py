"""The application's side of a case: what it declares, what the agent may do next, and what is handed on. No I/O."""
