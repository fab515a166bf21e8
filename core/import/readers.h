#pragma once

#include "core/base/result.h"
#include "core/import/facts.h"

namespace headroom {

// One reader per format; each comment names its file. A reader that takes a non-const text blanks out what it has read,
// so that only the prose remains.

// commands.cpp: launch commands, shell and Slurm scripts, and the argv lists that launchers log.
void readCommands(QString& text, Facts& facts);

// jsonblocks.cpp: JSON and Python dictionaries among other text, with or without their outer braces.
void readJsonBlocks(QString& text, Facts& facts);
// Parses a Python literal or JSON. `Variables` says whether a variable in it becomes null or is an error.
enum class Variables { AsNull, Refused };
Result<Json> parseLiteral(const QString& text, Variables variables = Variables::AsNull);

// documents.cpp: a parsed plan, model config, ds_config, accelerate file or set of trainer arguments. Returns false if
// the document is none of them.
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
// Moves flat settings, from the launcher's flags or from unindented YAML, back into accelerate's sections.
Json nestAccelerateKeys(const Json& flat);
bool isAccelerateKey(const QString& name);
// Reads accelerate's fsdp_config, or the Trainer's, whose keys have no "fsdp_" prefix.
void readFsdpConfig(const Json& config, Precedence precedence, Facts& facts);

// traineroptions.cpp: the Trainer, TRL, LLaMA-Factory, Axolotl, ms-swift and the scripts that follow them.
bool isTrainerOption(const QString& name);
// Whether the option has a plan key. Exports then write it from the plan instead of copying the flag.
bool isReplacedByPlan(const QString& name);
// Translates facts.options into facts.plan. Call it after every source is read.
void applyTrainerOptions(Facts& facts);

// pythoncode.cpp: keyword arguments, in code or in a printed TrainingArguments or Namespace.
void readPythonCode(QString& text, Facts& facts);

// packages.cpp: pip freeze, pip and conda lists, environment reports.
void readPackageVersions(const QString& text, Facts& facts);

// loglines.cpp: what launchers, DeepSpeed, PEFT and the Trainer print.
void readLogLines(const QString& text, Facts& facts);

// phrases.cpp: "5 x V100 32G", "62GB RAM", "ZeRO-3".
void readPhrases(const QString& prose, Facts& facts);
// Extracts the user's own words from the text that the other readers have left.
QString proseOf(QString rest);

// hardwaretools.cpp: the output of nvidia-smi, free, lscpu and df.
void readHardwareTools(const QString& text, Facts& facts);

// gpuchoice.cpp, modelchoice.cpp, defaults.cpp: call these after every source is read.
void chooseGpus(Facts& facts);
void chooseModel(Facts& facts);
void fillFrameworkDefaults(Facts& facts);

} // namespace headroom
