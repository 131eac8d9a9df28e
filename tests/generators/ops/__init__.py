"""One module for each family of ops. Each public function in it takes a `Cases` and adds to it."""
