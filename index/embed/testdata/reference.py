"""reference.py FOLDER > NAME.json records ONNX Runtime's vectors of texts.json, as bytes in base64. Run it in this folder."""
import base64
import json
import subprocess
import sys

driver = "../../../cmd/freshet-bench/internal/peer/driver/onnx_embed.py"
with open("texts.json") as texts:
    vectors = json.loads(subprocess.check_output([sys.executable, driver, sys.argv[1]], stdin=texts))["vectors"]
rounded = [bytes(round(127 * x / max(map(abs, vector))) % 256 for x in vector) for vector in vectors]
print(json.dumps([base64.b64encode(vector).decode() for vector in rounded], indent=0))
