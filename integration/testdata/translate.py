"""Prints the CloudFormation that AWS makes of a SAM template, as JSON."""

import json
import sys
from pathlib import Path

from samtranslator.parser.parser import Parser
from samtranslator.translator.translator import Translator
from samtranslator.yaml_helper import yaml_parse


def translate(path: Path) -> str:
    template = yaml_parse(path.read_text())
    # `sam deploy` uploads the code first, and puts its address here.
    template["Resources"]["Function"]["Properties"]["CodeUri"] = "s3://bucket/code.zip"
    translator = Translator(managed_policy_map={}, sam_parser=Parser())
    return json.dumps(translator.translate(template, {}))


print(translate(Path(sys.argv[1])))
