"""What each thing looks like in every picture."""

FLOOR, SOLID = "#f4f2ec", "#5b6068"
ROBOT, PERSON, GOAL = "#1668c9", "#e2711d", "#2ba84a"
BEEP, ATTENTION, RAY = "#f2c200", "#7b2cbf", "#d62839"
