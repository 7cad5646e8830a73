# Records nothing.
{}
