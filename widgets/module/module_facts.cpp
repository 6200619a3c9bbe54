#include "widgets/module/module_facts.h"

#include "model/document/convert.h"
#include "model/document/workspace.h"
#include "model/inspect/hyperparameters.h"
#include "widgets/common/plain_text.h"

#include <QFormLayout>
#include <QLabel>

namespace moduscope {
namespace {

QString classText(const Network& network, const Module& module)
{
    const QString details = toQt(shortened(hyperparametersOf(network, module), 400)).simplified();
    if (module.isWrapper())
        return ModuleFacts::tr("a functional call, %1(%2)").arg(toQt(module.op), details);
    if (module.qualifiedType.empty())
        return ModuleFacts::tr("not recorded in the file");
    return toQt(module.qualifiedType) + (details.isEmpty() ? QString() : '(' + details + ')');
}

QString flopsText(const Cost& cost)
{
    QString count = shortCount(cost.flops).replace('B', 'G');
    if (cost.uncounted.empty())
        return count;
    return ModuleFacts::tr("%1; not counted: %2")
        .arg(count, toQt(abridged({cost.uncounted.begin(), cost.uncounted.end()}, 8)));
}

QString sizeText(const Network& network, size_t node, const PreviewResult* pass)
{
    Strings parts;
    if (const ParameterCount count = network.countParameters(node); count.total > 0) {
        parts.push_back(counted(count.total, "parameter"));
        if (!network.hasUnrecordedFlags())
            parts.back() += concat(", ", groupedDigits(count.trainable), " trainable");
        else if (count.frozen > 0)
            parts.back() += concat(", ", groupedDigits(count.frozen), " frozen");
    }
    if (const int64_t bytes = network.byteCount(node); bytes > 0)
        parts.push_back(bytesText(bytes) + " of weights");
    if (pass != nullptr && pass->cost.outputBytes > 0)
        parts.push_back(bytesText(pass->cost.outputBytes) + " of output");
    return toQt(join(parts, " · "));
}

QString titleOf(const Origin& origin)
{
    return toQt(concat(origin.fileName(), " (", formatTitle(origin.format),
                       origin.key.empty() ? "" : ", under " + inQuotes(origin.key), ')'));
}

/// The last folder and the file say which it is, and the tooltip has the rest.
QString shortSource(const QString& source)
{
    const qsizetype end = source.indexOf(".py:");
    const qsizetype folder = end < 0 ? -1 : source.lastIndexOf('/', end);
    return source.mid(folder <= 0 ? 0 : source.lastIndexOf('/', folder - 1) + 1).left(300);
}

} // namespace

ModuleFacts::ModuleFacts(Workspace& workspace, QWidget* parent)
    : QWidget(parent)
    , m_workspace(workspace)
    , m_form(new QFormLayout(this))
    , m_title(plainLabel())
    , m_class(addFact(tr("Class"), "class"))
    , m_shapes(addFact(tr("Shapes"), "shapes"))
    , m_flops(addFact(tr("FLOPs"), "flops"))
    , m_size(addFact(tr("Size"), "size"))
    , m_source(addFact(tr("Source"), "sourceLine"))
{
    QFont bold = font();
    bold.setBold(true);
    m_title->setFont(bold);
    m_title->setObjectName("moduleTitle");
    m_form->insertRow(0, m_title);
    m_form->setSizeConstraint(QLayout::SetNoConstraint);
    m_form->setContentsMargins({});
    m_form->setVerticalSpacing(2);
    m_form->setHorizontalSpacing(12);

    connect(&workspace.preview, &Preview::focusChanged, this, &ModuleFacts::refresh);
    connect(&workspace.preview, &Preview::changed, this, &ModuleFacts::refresh);
    connect(&workspace.document, &Document::edited, this, &ModuleFacts::refresh);
}

QLabel* ModuleFacts::addFact(const QString& title, const char* name)
{
    auto* heading = new QLabel(title);
    heading->setForegroundRole(QPalette::PlaceholderText);
    QLabel* label = plainLabel();
    label->setObjectName(name);
    m_form->addRow(heading, label);
    return label;
}

void ModuleFacts::setFact(QLabel* label, const QString& text, const QString& toolTip)
{
    label->setText(text);
    label->setToolTip(toolTip.isEmpty() ? toolTip : plainToolTip(toolTip));
    m_form->setRowVisible(label, !text.isEmpty());
}

void ModuleFacts::refresh()
{
    const Network& network = *m_workspace.document.network();
    const Preview& preview = m_workspace.preview;
    const size_t index = network.outline().findNode(preview.focus().toStdString()).value_or(0);
    const Module& module = *network.outline().nodes()[index].module;
    const PreviewResult* pass = preview.result() && preview.result()->focus == preview.focus()
        ? preview.result().get()
        : nullptr;

    m_title->setText(index == 0 ? titleOf(network.origin()) : preview.focus());
    setFact(m_class, classText(network, module));
    setFact(m_size, sizeText(network, index, pass));
    const QString source = toQt(sourceOf(network, network.outline().nodes()[index].path));
    setFact(m_source, shortSource(source), source);

    if (pass == nullptr) {
        const QString reason = !network.isRunnable()
            ? tr("unknown without a forward pass, as are FLOPs: see the Activations tab")
            : preview.isRunning()
            ? "…"
            : tr("unknown without an input, as are FLOPs: see the Activations tab");
        setFact(m_shapes, reason);
        setFact(m_flops, preview.isRunning() ? reason : QString());
        return;
    }
    const QString output = pass->shapes.value(pass->focus);
    setFact(m_shapes,
            output.isEmpty()
                ? tr("no call of it is recorded on this input")
                : (toQt(shapesText(pass->cost.inputShapes)) + " → " + output).trimmed(),
            tr("On %1").arg(pass->sample.description));
    setFact(m_flops, flopsText(pass->cost),
            tr("%L1 for these shapes, at two for each multiply-add\nin matrix products, "
               "convolutions, attention and recurrent layers.")
                .arg(pass->cost.flops));
}

} // namespace moduscope
