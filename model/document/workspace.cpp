#include "model/document/workspace.h"

#include "model/document/convert.h"

#include <QFileInfo>

// Resources in a static library are linked only if something asks for them, and the macro that
// does so cannot stand in a namespace.
static void linkDemoResources()
{
    Q_INIT_RESOURCE(demo);
}

namespace moduscope {

Workspace::FileRole Workspace::roleOf(const QString& path)
{
    const QFileInfo info(path);
    const QString suffix = info.suffix().toLower();
    if (info.isDir() || suffix == "npz" || suffix == "safetensors")
        return FileRole::Data;
    if (QStringList{"jpg", "jpeg", "png", "npy"}.contains(suffix))
        return FileRole::Input;
    return suffix == "json" ? FileRole::Recipe : FileRole::Model;
}

void Workspace::open(const Request& request)
{
    const auto openTheRest = [this, request] {
        if (!request.recipe.isEmpty())
            document.applyRecipeFile(request.recipe);
        if (!request.input.isEmpty())
            data.setInputFile(request.input);
        if (request.data.isEmpty())
            return;
        data.open(request.data, data.options(), [this, request] {
            if (request.evaluate)
                evaluator.start();
        });
    };
    if (request.model.isEmpty())
        openTheRest();
    else
        document.open(request.model, openTheRest);
}

Workspace::Request Workspace::demo()
{
    linkDemoResources();
    if (!m_demoFolder)
        m_demoFolder.emplace();
    const auto extract = [&folder = *m_demoFolder](const QString& name) {
        QFile::copy(":/demo/" + name, folder.filePath(name)); // a failure shows on opening
        return folder.filePath(name);
    };
    return {.model = extract("fashion_resnet.pt2"), .data = extract("fashion_test.npz")};
}

bool Workspace::showsDemo() const
{
    return m_demoFolder && document.network()
        && document.network()->origin().path.parent_path() == toPath(m_demoFolder->path());
}

} // namespace moduscope
