"""Small models for tests/models. Each public function of a module exports one, and gives its steps."""
