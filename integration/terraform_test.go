//go:build integration

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// Two of the images that moto starts with.
const oldImage, newImage = "ami-1e749f67", "ami-785db401"

// terraformApply takes the provider from the plugins folder beside Terraform's
// bin, so that nothing is downloaded.
func terraformApply(t *testing.T, moto account, configuration string, args ...string) {
	terraform, dir := need(t, "terraform"), t.TempDir()
	settings := filepath.Join(dir, "terraformrc")
	mirror := fmt.Sprintf("provider_installation {\n  filesystem_mirror { path = %q }\n}\n", filepath.Join(terraform, "../../plugins"))
	if err := os.WriteFile(settings, []byte(mirror), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(dir, os.DirFS(configuration)); err != nil {
		t.Fatal(err)
	}
	for _, line := range [][]string{{"init"}, append([]string{"apply", "-auto-approve"}, args...)} {
		cmd := moto.command(t, terraform, line...)
		cmd.Dir, cmd.Env = dir, append(cmd.Env, "TF_CLI_CONFIG_FILE="+settings, "TF_INPUT=0", "TF_CLI_ARGS=-no-color")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("terraform %s: %v\n%s", line[0], err, out)
		}
	}
}

func TestTakeOverFromTerraform(t *testing.T) {
	t.Parallel()
	need(t, "terraform")
	moto, shimmed := startMoto(t)
	terraformApply(t, moto, "testdata/one-instance", "-var", "image="+oldImage)

	deploy := "deploy shop --from shop-" + oldImage + " --ami " + newImage + " --bake 2s --yes"
	t.Log(shimmed.start(t, deploy).exits(0))
	if output := shimmed.start(t, deploy).exits(0); !strings.Contains(output, "nothing to do") {
		t.Errorf("the same command again did something:\n%s", output)
	}

	// moto's idea of listeners is a second opinion on the calls that weights make.
	t.Log(shimmed.start(t, "deploy shop --force --shift 50 --bake 0s --settle 1s --test-header X-Try=yes --yes").exits(0))

	config := aws.Config{Region: "us-east-1", BaseEndpoint: new(string(moto)), Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")}
	groups, err := autoscaling.NewFromConfig(config).DescribeAutoScalingGroups(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	if left := groups.AutoScalingGroups; len(left) != 1 || *left[0].AutoScalingGroupName != "shop-v002" || len(left[0].TargetGroupARNs) != 1 {
		t.Fatalf("got %d groups, want shop-v002 alone, in its target group", len(left))
	}
	running, err := ec2.NewFromConfig(config).DescribeInstances(t.Context(), &ec2.DescribeInstancesInput{
		Filters: []types.Filter{{Name: new("instance-state-name"), Values: []string{"running"}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	var images []string
	for _, reservation := range running.Reservations {
		for _, instance := range reservation.Instances {
			images = append(images, *instance.ImageId)
		}
	}
	if len(images) != 1 || images[0] != newImage {
		t.Errorf("running instances have %v, want one with %s", images, newImage)
	}
}
