"""Where everything lies in the arena, and in which order rows are computed."""
