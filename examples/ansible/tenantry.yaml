name: automation
