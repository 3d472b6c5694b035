"""What joins the layers for a user."""
