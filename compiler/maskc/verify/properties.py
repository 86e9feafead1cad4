"""What `maskc verify` can be asked to prove."""

PROPERTIES = ("probing", "ni", "sni", "pini")
