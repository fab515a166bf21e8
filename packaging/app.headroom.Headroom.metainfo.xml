<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>app.headroom.Headroom</id>
  <name>Headroom</name>
  <summary>Plan the fine-tuning of a language model</summary>
  <summary xml:lang="zh_CN">规划语言模型的微调</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT</project_license>
  <description>
    <p>
      Headroom says whether a training run fits its GPUs, RAM and disk before you launch it, how long it takes and what
      it costs. It exports the DeepSpeed, FSDP and launch files that start the run, explains why a run failed, and
      prints a hardware proposal.
    </p>
  </description>
  <launchable type="desktop-id">headroom.desktop</launchable>
  <provides>
    <binary>headroom</binary>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
