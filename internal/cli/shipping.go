package cli

type shippingCommands struct{}
