"""Board profiles, the interpreters that stand in for boards, and access to both."""
