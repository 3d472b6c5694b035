"""Every study, by name."""

from passerby.studies.experiments import covy, l2b, navdreams

STUDIES = navdreams.STUDIES | l2b.STUDIES | covy.STUDIES
