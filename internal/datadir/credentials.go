package datadir

// Credentials is the folder of those with which sources sign in.
const Credentials = "credentials"
