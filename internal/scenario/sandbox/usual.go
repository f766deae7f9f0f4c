package sandbox

import (
	"crypto/sha256"
	"fmt"
)

// usualLines are quicker than AWS, so that a release takes about 20 seconds.
const usualLines = `
aws --launch 2s --terminate 1s
image ami-old --boot 3s --name web-1.0 --age 672h
image %[1]s --boot 3s --name web-1.1 --age 504h
image %[2]s --boot 3s --name web-1.2 --age 336h --tag channel=stable
image %[3]s --boot 3s --name web-1.3 --age 168h --tag channel=beta
parameter /ami/web %[2]s
image ami-good --boot 3s
image ami-flaky --boot 3s --errors 0.3
image ami-broken --broken --console "web: fatal: /etc/web/config.yaml: no such file or directory"
template web ami-old
target-group web --interval 2s --drain 5s --rate 20
group web-v001 --template web:1 --target-groups web --tag cutover:service=web;cutover:release=v001-sandbox
`

// usualAccount has the service web, and AMIs to release to it.
func usualAccount(region string) string {
	return fmt.Sprintf(usualLines, ImageID(region, "web-1.1"), ImageID(region, "web-1.2"), ImageID(region, "web-1.3"))
}

// ImageID is the id of the AMI of that name. As on AWS, a copy in another region has another id.
func ImageID(region, name string) string {
	return fmt.Sprintf("ami-0%.8x", sha256.Sum256([]byte(region+"/"+name)))
}
