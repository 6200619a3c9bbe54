#include "widgets/panels/forward_gate.h"

#include "model/document/convert.h"
#include "model/document/document.h"
#include "model/graph/program.h"
#include "widgets/common/plain_text.h"

#include <QLabel>
#include <QPushButton>
#include <QVBoxLayout>

namespace moduscope {

ForwardGate::ForwardGate(Document& document, QWidget* panel, const QString& purpose)
{
    auto* notice = new QWidget;
    QLabel* reason = hintLabel();
    reason->setObjectName("cannotRun");
    auto* offer = new QPushButton(tr("Import…"));
    offer->setObjectName("offerImport");
    auto* layout = new QVBoxLayout(notice);
    layout->addStretch(2);
    layout->addWidget(reason);
    layout->addWidget(offer, 0, Qt::AlignHCenter);
    layout->addStretch(3);
    addWidget(panel);
    addWidget(notice);

    connect(offer, &QPushButton::clicked, this, &ForwardGate::importRequested);
    connect(&document, &Document::opened, this, [this, &document, reason, purpose] {
        const Network& network = *document.network();
        setCurrentIndex(network.isRunnable() ? 0 : 1);
        const std::string& obstacle = network.origin().obstacle;
        reason->setText(
            tr("%1 needs a model that runs, and this file does not: %2.\n\nImport puts its weights "
               "into the model's Python class and saves a file with a forward pass.")
                .arg(purpose, toQt(obstacle)));
    });
}

} // namespace moduscope
