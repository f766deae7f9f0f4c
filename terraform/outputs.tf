output "service" {
  description = "The service's name. What uses it waits for the release."
  value       = var.service
  depends_on  = [terraform_data.release]
}

output "release_id" {
  description = "A value that changes each time the release runs, to trigger other resources with."
  value       = terraform_data.release.id
}
