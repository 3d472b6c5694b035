"""Networks that read pictures of people. The pretrained ones need the extra `people`."""
