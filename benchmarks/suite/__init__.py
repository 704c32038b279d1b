"""Every command and public function, on a small input and on a large one."""
