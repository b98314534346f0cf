"""The rules, and the strategies that chain them into a proof."""
