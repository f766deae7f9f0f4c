package cli

type terraformCommands struct{}
