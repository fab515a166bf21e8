<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1" language="zh_CN" sourcelanguage="en">
<context>
    <name>headroom::Tr</name>
    <message>
        <source>Open</source>
        <translation>打开</translation>
    </message>
    <message>
        <source>Save</source>
        <translation>保存</translation>
    </message>
    <message>
        <source>Paste a command or log</source>
        <translation>粘贴命令或日志</translation>
    </message>
    <message>
        <source>Undo</source>
        <translation>撤销</translation>
    </message>
    <message>
        <source>Redo</source>
        <translation>重做</translation>
    </message>
    <message>
        <source>Find best plan</source>
        <translation>查找最佳方案</translation>
    </message>
    <message>
        <source>Compare</source>
        <translation>对比</translation>
    </message>
    <message>
        <source>Machines</source>
        <translation>机器</translation>
    </message>
    <message>
        <source>Print proposal</source>
        <translation>打印建议书</translation>
    </message>
    <message>
        <source>Export %1</source>
        <translation>导出 %1</translation>
    </message>
    <message>
        <source>&amp;File</source>
        <translation>文件(&amp;F)</translation>
    </message>
    <message>
        <source>&amp;Edit</source>
        <translation>编辑(&amp;E)</translation>
    </message>
    <message>
        <source>&amp;Plan</source>
        <translation>方案(&amp;P)</translation>
    </message>
    <message>
        <source>E&amp;xamples</source>
        <translation>示例(&amp;X)</translation>
    </message>
    <message>
        <source>&amp;View</source>
        <translation>视图(&amp;V)</translation>
    </message>
    <message>
        <source>&amp;Help</source>
        <translation>帮助(&amp;H)</translation>
    </message>
    <message>
        <source>Model</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>Hardware</source>
        <translation>硬件</translation>
    </message>
    <message>
        <source>Training</source>
        <translation>训练</translation>
    </message>
    <message>
        <source>Strategy</source>
        <translation>策略</translation>
    </message>
    <message>
        <source>GPUs</source>
        <translation>GPU 数量</translation>
    </message>
    <message>
        <source>Host RAM</source>
        <translation>主机内存</translation>
    </message>
    <message>
        <source>Not checked</source>
        <translation>不检查</translation>
    </message>
    <message>
        <source>Method</source>
        <translation>方法</translation>
    </message>
    <message>
        <source>Full</source>
        <translation>全参数</translation>
    </message>
    <message>
        <source>Precision</source>
        <translation>精度</translation>
    </message>
    <message>
        <source>Batch size per GPU</source>
        <translation>每卡批大小</translation>
    </message>
    <message>
        <source>Sequence length</source>
        <translation>序列长度</translation>
    </message>
    <message>
        <source>Gradient accumulation</source>
        <translation>梯度累积</translation>
    </message>
    <message>
        <source>Sharding</source>
        <translation>分片</translation>
    </message>
    <message>
        <source>Offload</source>
        <translation>卸载</translation>
    </message>
    <message>
        <source>None</source>
        <translation>无</translation>
    </message>
    <message>
        <source>Gradients</source>
        <translation>梯度</translation>
    </message>
    <message>
        <source>Per node</source>
        <translation>节点内</translation>
    </message>
    <message>
        <source>Everything</source>
        <translation>全部</translation>
    </message>
    <message>
        <source>Optimizer</source>
        <translation>优化器</translation>
    </message>
    <message>
        <source>+ Parameters</source>
        <translation>+ 参数</translation>
    </message>
    <message>
        <source>Activation checkpointing</source>
        <translation>激活检查点</translation>
    </message>
    <message>
        <source>Dataset and length of run</source>
        <translation>数据集与训练长度</translation>
    </message>
    <message>
        <source>LoRA and quantisation</source>
        <translation>LoRA 与量化</translation>
    </message>
    <message>
        <source>Objective, optimizer and kernels</source>
        <translation>目标、优化器与内核</translation>
    </message>
    <message>
        <source>Sharding and parallelism</source>
        <translation>分片与并行</translation>
    </message>
    <message>
        <source>Machine and price</source>
        <translation>机器与价格</translation>
    </message>
    <message>
        <source>Software versions</source>
        <translation>软件版本</translation>
    </message>
    <message>
        <source>Names and launch</source>
        <translation>名称与启动</translation>
    </message>
    <message>
        <source>Out of %1 %2</source>
        <translation>%2%1不足</translation>
    </message>
    <message>
        <source>GPU memory</source>
        <translation>显存</translation>
    </message>
    <message>
        <source>in the forward pass</source>
        <translation>前向传播时</translation>
    </message>
    <message>
        <source>in the backward pass</source>
        <translation>反向传播时</translation>
    </message>
    <message>
        <source>while loading</source>
        <translation>加载时</translation>
    </message>
    <message>
        <source>while saving</source>
        <translation>保存时</translation>
    </message>
    <message>
        <source>while the engine starts</source>
        <translation>引擎启动时</translation>
    </message>
    <message>
        <source>Each GPU needs %1 GiB (likely %2 to %3) and has %4.</source>
        <translation>每块 GPU 需要 %1 GiB（可能在 %2 到 %3 之间），现有 %4。</translation>
    </message>
    <message>
        <source>Each GPU</source>
        <translation>每块 GPU</translation>
    </message>
    <message>
        <source>Disk</source>
        <translation>磁盘</translation>
    </message>
    <message>
        <source>%1 of %2 GiB, %3</source>
        <translation>%1 / %2 GiB，%3</translation>
    </message>
    <message>
        <source>%1 %2, not checked</source>
        <translation>%2 %1，未检查</translation>
    </message>
    <message>
        <source>Weights</source>
        <translation>权重</translation>
    </message>
    <message>
        <source>Activations</source>
        <translation>激活值</translation>
    </message>
    <message>
        <source>Buffers</source>
        <translation>缓冲区</translation>
    </message>
    <message>
        <source>Processes</source>
        <translation>进程</translation>
    </message>
    <message>
        <source>Overhead</source>
        <translation>额外开销</translation>
    </message>
    <message>
        <source>Through the run</source>
        <translation>运行全程</translation>
    </message>
    <message>
        <source>Batch × sequence</source>
        <translation>批大小 × 序列</translation>
    </message>
    <message>
        <source>Strategy × GPUs</source>
        <translation>策略 × GPU 数</translation>
    </message>
    <message>
        <source>Load</source>
        <translation>加载</translation>
    </message>
    <message>
        <source>Init</source>
        <translation>初始化</translation>
    </message>
    <message>
        <source>Forward</source>
        <translation>前向</translation>
    </message>
    <message>
        <source>Backward</source>
        <translation>反向</translation>
    </message>
    <message>
        <source>Step</source>
        <translation>更新</translation>
    </message>
    <message>
        <source>per step</source>
        <translation>每步</translation>
    </message>
    <message>
        <source>tokens/s per GPU</source>
        <translation>每卡每秒 token 数</translation>
    </message>
    <message>
        <source>for %1 steps</source>
        <translation>共 %1 步</translation>
    </message>
    <message>
        <source>Set a price</source>
        <translation>设置价格</translation>
    </message>
    <message>
        <source>What would make it fit</source>
        <translation>怎样才能放得下</translation>
    </message>
    <message>
        <source>Apply</source>
        <translation>应用</translation>
    </message>
    <message>
        <source>Launch</source>
        <translation>启动</translation>
    </message>
    <message>
        <source>Copy</source>
        <translation>复制</translation>
    </message>
    <message>
        <source>Save…</source>
        <translation>保存…</translation>
    </message>
    <message>
        <source>Export all files…</source>
        <translation>导出全部文件…</translation>
    </message>
    <message>
        <source>Write &quot;auto&quot; for the Hugging Face Trainer</source>
        <translation>为 Hugging Face Trainer 写入 &quot;auto&quot;</translation>
    </message>
</context>
</TS>
