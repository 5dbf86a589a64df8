# The README's picture of the chain rule is drawn by the command.
PICTURE_TARGETS += readme-pictures
readme-pictures: gradweave$(EXEEXT)
	./gradweave grad 'z = Wx; o = σ(z); E = ½‖t - o‖²' 'W=[[.5,-.3,.2],[.8,.1,-.4]]' 'x=[1,2,-1]' \
		't=[1,0]' --boxes statements --draw $(srcdir)/docs/images/chain_rule.png >/dev/null
.PHONY: readme-pictures
