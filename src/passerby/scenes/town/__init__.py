"""Generated road networks: streets, the lanes that traffic follows, and what is painted."""
