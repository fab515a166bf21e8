#include "core/export/kubernetes.h"

#include "core/base/json.h"
#include "core/export/dsconfig.h"
#include "core/export/header.h"
#include "core/export/launch.h"
#include "core/export/quoting.h"
#include "core/export/request.h"
#include "core/export/trainerflags.h"

#include <QRegularExpression>

#include <string>

namespace headroom {
namespace {

constexpr const char* usualImage = "huggingface/transformers-pytorch-gpu";
constexpr const char* deepSpeedImage = "huggingface/transformers-pytorch-deepspeed-latest-gpu";

// The kubelet turns "$$" into "$", and "$(NAME)" into a variable where it knows one: ours, or its own in capitals.
QString unexpanded(QString text, const Json& variables)
{
    QStringList names{"[A-Z][A-Z0-9_]*"};
    for (const auto& item : variables.items())
        names << QRegularExpression::escape(QString::fromStdString(item.key()));
    return text.replace(QRegularExpression(R"(\$(?=\$|\((?:)" + names.join('|') + R"()\)))"), "$$");
}

Json container(const Run& run, const Request& request)
{
    Json variables = launchEnvironment(run);
    if (const auto threads = restoredThreads(run, Site::Kubernetes))
        variables["OMP_NUM_THREADS"] = QString::number(*threads);
    const QString firstPod = request.jobName + "-0." + request.jobName;
    const QStringList launcher = launcherWords(run, Site::Kubernetes, {firstPod, "$(JOB_COMPLETION_INDEX)"});
    Json json{{"name", "train"},
              {"image", run.launch.image.value_or(run.isDeepSpeed() ? deepSpeedImage : usualImage)},
              {"workingDir", "/workspace"},
              {"command", std::vector(launcher.begin(), launcher.end())}};
    for (const QStringList& line : scriptLines(run)) {
        for (const QString& word : line)
            json["args"].push_back(unexpanded(word, variables));
    }
    for (const auto& [name, value] : variables.get_ref<const Json::object_t&>())
        json["env"].push_back({{"name", name}, {"value", unexpanded(value.get<QString>(), variables)}});
    const QString memory = QString::number(request.memoryGib) + "Gi";
    json["resources"] = {
        {"requests", {{"cpu", request.cores}, {"memory", memory}, {"nvidia.com/gpu", run.hardware.gpusPerNode}}},
        {"limits", {{"memory", memory}, {"nvidia.com/gpu", run.hardware.gpusPerNode}}}};
    json["volumeMounts"] = {{{"name", "workspace"}, {"mountPath", "/workspace"}},
                            {{"name", "shm"}, {"mountPath", "/dev/shm"}}};
    return json;
}

// DeepSpeed's swap folders, on the node's own disk.
void mountSwapFolders(Json& pod, const Run& run)
{
    QStringList paths;
    const Json config = run.isDeepSpeed() ? deepSpeedConfig(run, {}) : Json();
    for (const std::string section : {"zero_optimization.offload_optimizer", "zero_optimization.offload_param"}) {
        const Json& path = jsonAt(config, section + ".nvme_path");
        if (jsonAt(config, section + ".device") != "nvme" || !path.is_string() || paths.contains(path.get<QString>()))
            continue;
        const QString name = paths.isEmpty() ? "nvme" : "nvme-param";
        paths << path.get<QString>();
        pod["containers"][0]["volumeMounts"].push_back({{"name", name}, {"mountPath", path}});
        pod["volumes"].push_back({{"name", name}, {"emptyDir", Json::object()}});
    }
}

} // namespace

QString kubernetesJob(const Run& run)
{
    const Request request = requestFor(run);
    const QString shm = QString::number(request.shmGib) + "Gi";
    Json pod{{"restartPolicy", "Never"},
             {"containers", Json::array({container(run, request)})},
             {"volumes",
              {{{"name", "workspace"}, {"persistentVolumeClaim", {{"claimName", "workspace"}}}},
               {{"name", "shm"}, {"emptyDir", {{"medium", "Memory"}, {"sizeLimit", shm}}}}}}};
    mountSwapFolders(pod, run);
    Json job{{"apiVersion", "batch/v1"},
             {"kind", "Job"},
             {"metadata", {{"name", request.jobName}}},
             {"spec", {{"backoffLimit", 0}}}};
    if (run.name)
        job["metadata"]["annotations"]["headroom/plan"] = *run.name;
    const Count nodes = run.hardware.nodes;
    if (nodes > 1) {
        job["spec"].update({{"completionMode", "Indexed"}, {"completions", nodes}, {"parallelism", nodes}});
        pod["subdomain"] = request.jobName;
    }
    job["spec"]["template"]["spec"] = pod;

    QString text = headerComment(run) + "# Put the exported files on the volume claim \"workspace\".\n"
        + (run.launch.image ? "" : "# Set launch.image to an image with the plan's software versions.\n")
        + yamlText(job);
    if (nodes == 1)
        return text;
    // It gives the first pod the name by which the others find it.
    const Json service{
        {"apiVersion", "v1"},
        {"kind", "Service"},
        {"metadata", {{"name", request.jobName}}},
        {"spec",
         {{"clusterIP", "None"}, {"publishNotReadyAddresses", true}, {"selector", {{"job-name", request.jobName}}}}}};
    return text + "---\n" + yamlText(service);
}

} // namespace headroom
