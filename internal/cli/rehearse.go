package cli

type rehearsalCommands struct{}
