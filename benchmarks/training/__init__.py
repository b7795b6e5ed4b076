"""Train the small classifier that gives `pixelfence cover` its second opinion."""
