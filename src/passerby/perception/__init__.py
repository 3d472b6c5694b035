"""Networks that read pictures of people. The detector and the pose model need the extra `people`."""
