"""The user and platform agents, and the rules by which users click, change their minds and their ties."""
