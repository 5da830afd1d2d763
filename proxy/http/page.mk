# The page and the API's description go into the program as lists of bytes.
PAGE_SCRIPTS := $(addprefix proxy/http/page/,text.js address.js link.js jobs.js table.js steps.js log.js details.js \
    chart.js notice.js controls.js main.js)
EMBEDDED := $(addprefix $(BUILD)/generated/,page-style.inc page-body.inc page-script.inc openapi.inc)

$(BUILD)/generated/page-style.inc: proxy/http/page/style.css
$(BUILD)/generated/page-body.inc: proxy/http/page/body.html
$(BUILD)/generated/page-script.inc: $(PAGE_SCRIPTS)
$(BUILD)/generated/openapi.inc: proxy/http/openapi.json

$(EMBEDDED):
	@mkdir -p $(@D)
	od -An -v -tu1 $^ | sed 's/[0-9][0-9]*/&,/g' >$@

$(BUILD)/objects/proxy/http/routes/page.o: $(EMBEDDED)
