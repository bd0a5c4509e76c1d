"""Plans for the changes that reach grades, where the rule itself may have no path to anything sealed."""
