#!/usr/bin/env python3
"""Forwards to workflow-engine (wfe), which takes the same commands."""
import os
import shutil
import sys

LAUNCHER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "wfe")

if __name__ == "__main__":
    program = LAUNCHER if os.access(LAUNCHER, os.X_OK) else shutil.which("wfe")
    if not program:
        sys.exit("wfe was not found / 未找到 wfe: install workflow-engine as its README says, then run wfe install / 请按 README 安装 workflow-engine，再执行 wfe install")
    os.execv(program, [program] + sys.argv[1:])
