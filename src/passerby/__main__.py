"""`python -m passerby`."""

from passerby.cli.main import main

raise SystemExit(main())
