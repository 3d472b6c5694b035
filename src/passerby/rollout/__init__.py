"""Running a policy in a task: baselines, collection and evaluation."""
