"""How a scenario file becomes the settings of a model. They pass through four steps, as plain dicts until the last.

1. Read (`design`): a file, a preset or a dict is split into the study's keys and the settings of a run.
2. Expand (`expand`): shorthand is written in full. Dotted keys become tables, implied kinds are stated and paths
   are made absolute, as the type of each field directs (`field_types`).
3. Override (`overrides`): the base, then an arm, then `--set`, then a point of the sweep (`sweep`). Each is expanded
   as it comes, and laid over the last by the rules of `merging`.
4. Validate (`schema`): one run's dict becomes a `Scenario`, which is all that a model is given.

`design.read_design` does the first three, and `Design.scenario` the last. A scheduled change is one more override, of
a run under way, so `schema` puts it through steps 2 to 4 itself.
"""
