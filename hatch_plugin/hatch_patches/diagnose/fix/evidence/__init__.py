"""What shows which thing has taken the place of a missing one."""
