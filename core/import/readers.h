#pragma once

#include "core/base/result.h"
#include "core/import/facts.h"

namespace headroom {

// One reader per format, each in the file of its name. Those that take a text they may change blank out what they
// have read, so that the prose is what remains.

// commands.cpp: launch commands, shell and Slurm scripts, and the argv lists that launchers log.
void readCommands(QString& text, Facts& facts);

// jsonblocks.cpp: JSON and Python dictionaries among other text, with or without their outer braces.
void readJsonBlocks(QString& text, Facts& facts);
// A Python literal, or JSON. A variable in it is read as null, or else is an error.
enum class Variables { AsNull, Refused };
Result<Json> parseLiteral(const QString& text, Variables variables = Variables::AsNull);

// documents.cpp: a plan, a model's config, a ds_config, an accelerate file or a trainer's arguments, once parsed.
// False if it is none of them.
Result<bool> readDocument(const Json& document, const QString& folder, Facts& facts);

// yamlblocks.cpp
Result<Json> parseYaml(const QString& text);
void readYamlBlocks(QString& text, Facts& facts);

// dsconfig.cpp
bool isDeepSpeedConfig(const Json& document);
void noteDeprecatedKeys(const Json& config, Facts& facts);
void readDeepSpeedConfig(Json config, Facts& facts);

// accelerateconfig.cpp
bool isAccelerateConfig(const Json& document);
void readAccelerateConfig(const Json& config, Precedence precedence, Facts& facts);
void noteUnknownAccelerateKeys(const Json& config, Facts& facts);
// Settings that have lost their nesting, as the launcher's flags and flattened YAML have, put back in it.
Json nestAccelerateKeys(const Json& flat);
bool isAccelerateKey(const QString& name);
// accelerate's fsdp_config or the Trainer's, whose keys have no "fsdp_" prefix.
void readFsdpConfig(const Json& config, Precedence precedence, Facts& facts);

// traineroptions.cpp: the Trainer, TRL, LLaMA-Factory, Axolotl, ms-swift and the scripts that follow them.
bool isTrainerOption(const QString& name);
// Whether a plan key stands for the option, so that exports write it afresh.
bool isReplacedByPlan(const QString& name);
// Once every source is read: from facts.options to facts.plan.
void applyTrainerOptions(Facts& facts);

// pythoncode.cpp: keyword arguments, in code or in a printed TrainingArguments or Namespace.
void readPythonCode(QString& text, Facts& facts);

// packages.cpp: pip freeze, pip and conda lists, environment reports.
void readPackageVersions(const QString& text, Facts& facts);

// loglines.cpp: what launchers, DeepSpeed, PEFT and the Trainer print.
void readLogLines(const QString& text, Facts& facts);

// phrases.cpp: "5 x V100 32G", "62GB RAM", "ZeRO-3".
void readPhrases(const QString& prose, Facts& facts);
// The user's own words, out of what the other readers have left.
QString proseOf(QString rest);

// hardwaretools.cpp: the output of nvidia-smi, free, lscpu and df.
void readHardwareTools(const QString& text, Facts& facts);

// Once every source is read. gpuchoice.cpp, modelchoice.cpp, defaults.cpp
void chooseGpus(Facts& facts);
void chooseModel(Facts& facts);
void fillFrameworkDefaults(Facts& facts);

} // namespace headroom
