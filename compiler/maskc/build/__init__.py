"""From a source and options to a build folder."""
